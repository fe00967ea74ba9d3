package main

func Example() {
	main()
	// Output:
	// 1.64  How to bake rye bread
	// 0.36  Rye, wheat and barley: a guide to the grains of northern Europe
}
