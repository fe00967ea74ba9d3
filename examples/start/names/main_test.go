package main

func Example() {
	main()
	// Output:
	// ACME Tradng Ltd.  0.81  Acme Trading Ltd
	// Muller und Sohne  0.51  Müller & Söhne GmbH
	// Apple Inc         1.00  Apple, Inc.
}
