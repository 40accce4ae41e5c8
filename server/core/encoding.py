"""Write JSON where speed counts: scenes, replies and log records."""

import msgspec
from pydantic_core import to_jsonable_python

# Several times as fast as pydantic's `to_json`, which converts what msgspec does not know, such as
# a NumPy float from another package's family. It writes NaN and the infinities as null.
encode_json = msgspec.json.Encoder(enc_hook=to_jsonable_python).encode
