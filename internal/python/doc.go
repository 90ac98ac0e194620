// Package python runs a PyFlink script in the user's Python, to learn its job and to call its functions.
//
// The script imports a stand-in for the pyflink package, which is in the folder standin and is embedded
// in the program. The stand-in only translates: it records the script's job as SQL, with the line of the
// script that each line of SQL came from. If the script has declared functions, its process then stays,
// as the worker that runs them.
//
// pgweir and the process exchange JSON messages, one a line, on its standard input and output:
//
//	pgweir                              Python
//	the stand-in and the script    ->
//	                               <-   describe: what columns has this query?    (any number of times)
//	columns                        ->
//	                               <-   job, or failure
//	a function, and rows           ->                                             (any number of times)
//	                               <-   a result or an error for each of the first rows
package python
