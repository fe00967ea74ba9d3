package main

func Example() {
	main()
	// Output:
	// row 500: 1.0000
	// row 501: 1.0000
	// row 499: 1.0000
}
