import pytest
from websockets.frames import Frame, Opcode

from api_contract_validator.server.web.serving import _text_header


@pytest.mark.parametrize("size", [0, 125, 126, 2**16 - 1, 2**16, 2**20])
def test_a_reply_is_framed_as_the_websockets_library_would(size):
    text = b"x" * size
    assert _text_header(size) + text == Frame(Opcode.TEXT, text).serialize(mask=False)
