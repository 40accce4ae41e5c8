import json

import numpy as np
from pydantic_core import to_json

from api_contract_validator.server.core.encoding import encode_json


def test_it_writes_the_values_that_pydantic_does():
    value = [2**80, 1e22, 0.1 + 0.2, np.float64(0.5), np.str_("a"), ("é\u2028",), {200: None}]
    assert json.loads(encode_json(value)) == json.loads(to_json(value))
