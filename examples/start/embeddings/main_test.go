package main

func Example() {
	main()
	// Output: 10 hits; the best is row 500, at 1.0000
}
