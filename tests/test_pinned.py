import io
import json

import pandas as pd
import pytest

from tests import pinned


@pytest.mark.parametrize("name", pinned.TABLES)
def test_no_number_has_changed(name):
    texts = (
        pinned.as_text(pinned.TABLES[name]()),
        "\n".join(json.loads(pinned.FILE.read_text())[name]),
    )
    now, before = (pd.read_csv(io.StringIO(text)) for text in texts)
    pd.testing.assert_frame_equal(now, before, rtol=0, atol=1e-9, check_dtype=False)
