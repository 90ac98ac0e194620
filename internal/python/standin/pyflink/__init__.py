"""pgweir's stand-in for PyFlink. It runs nothing: it records a script's job as Flink SQL."""
