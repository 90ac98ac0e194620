"""What PyFlink has no counterpart of: the recording, the link to pgweir, and the worker that runs functions."""
