from pyflink._pgweir.row import Row

__all__ = ["Row"]
