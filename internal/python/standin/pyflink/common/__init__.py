from pyflink.common.configuration import Configuration
from pyflink.common.time import Duration, Time
from pyflink.common.typeinfo import Types
from pyflink.common.types import Row

__all__ = ["Configuration", "Duration", "Row", "Time", "Types"]
