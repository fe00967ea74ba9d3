package main

func Example() {
	main()
	// Output:
	// [-3.27 -1.21 1.30 3.18] keeps 99.9% of the variance
}
