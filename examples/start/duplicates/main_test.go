package main

func Example() {
	main()
	// Output:
	// keep 0 and drop [2 3]
}
