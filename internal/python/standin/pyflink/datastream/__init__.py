from pyflink._pgweir.unsupported import Inert
from pyflink.datastream.stream_execution_environment import StreamExecutionEnvironment

# Named here so that `import *` brings them.
CheckpointingMode = RuntimeExecutionMode = TimeCharacteristic = Inert()

__all__ = ["CheckpointingMode", "RuntimeExecutionMode", "StreamExecutionEnvironment", "TimeCharacteristic"]
