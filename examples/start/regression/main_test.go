package main

func Example() {
	main()
	// Output:
	// Rows: 6; rank 3 of 3 terms
	// Residual standard deviation: 4.77485 on 3 degrees of freedom
	// R²: 0.9953; adjusted: 0.9922; AIC: 37.628718
	// Standard errors: HC3; F: 201.5 on 2 and 3 degrees of freedom, p: 0.00064
	//
	//          term     value  std. error        t       p     2.5%   97.5%
	//   (intercept)  -1.11538       12.06  -0.0924    0.93  -39.511   37.28
	//          area   2.21795      0.2684     8.26  0.0037   1.3637  3.0722
	//         rooms   20.8333       7.595     2.74   0.071  -3.3382  45.005
}
