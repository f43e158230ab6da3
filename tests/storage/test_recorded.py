import numpy as np
import pytest

import sapience_flow as sf
from sapience_flow.storage.recorded import read_recording

TABLE = [[1.5, -2], [0.25, 3000]]


def read(tmp_path, text, width):
    (path := tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_recording(str(path), "x", width).tolist()


@pytest.mark.parametrize("width", [2, None])
@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n0.25,3000",
        ",a,,b,\n,1.5,,-2,\n,0.25,,3000,",
        "\ufeffleft,right\r\n1.5,-2\r\n0.25,3e3\r\n",
        '"Größe (m)","x, y"\n"1.5", -2\n\n .25 ,+3000\n\n',
        "a;b\n1,5;-2\n0,25;3000\n;\n",
        "1.5;\u22122\n0.25;3000",
        "a\tb\n1,5\t-2\n0,25\t3000",
        '"1,5",-2\n"0,25",3000',
        "# saved by numpy\n1.5e+00 -2\n  2.5e-01   3000 \n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text, width):
    assert read(tmp_path, text, width) == TABLE


def test_one_column_may_have_decimal_commas_or_flags(tmp_path):
    assert (
        read(tmp_path, "1,5\n2\n-0,25", 1)
        == read(tmp_path, "x\n1,5\n2\n-0,25", 1)
        == [[1.5], [2], [-0.25]]
    )
    assert read(tmp_path, "done\nFALSE\ntrue", 1) == [[0], [1]]


@pytest.mark.parametrize(
    ("text", "width", "message"),
    [
        ("1,5\n2,25", None, "be one number or two"),
        ("a,b\n1,2\n,\n5,6", 2, "line 3 is empty, and may be a missing tick"),
        ('v\n1.0\n""\n3.0', 1, "line 3 is empty"),
        ("v\n1\n2\n\n3", 1, "line 4 is empty"),
        ("#DIV/0!\n1\n2", 1, "line 1 has '#DIV/0!'"),
        ("1,5,2,5\n3,5,4", 2, "line 2 has 3 values"),
        ("a,b\n1,5,2,5", 2, "line 2 has 4 values"),
        ("a;b\n1,234;5\n2,000;6", 2, "thousands or a fraction"),
        ("a;b\n1.234;5\n2.000;6", 2, "thousands or a fraction"),
        ("a;b\n1.234,5;5", 2, "line 2 has '1.234,5'"),
        ("a;b\n1.5;2,5", 2, "Use one decimal mark"),
        ("a,b\n1.5,2", 3, "2 columns, and the input takes 3"),
        ("0,1\n0.5,0.25", 2, "column numbers or data"),
        (",a\n0,0.5\n1,0.25", 2, "looks like an index"),
        ("a,b\n1.5,\n", 2, "line 2 has an empty cell"),
        ("NA,NA\n1.5,2", 2, "line 1 has 'NA'"),
        ("1O\n2", 1, "line 1 has '1O'"),
        ("a\n50%", 1, "line 2 has '50%'"),
        ("a,b\n", 2, "no rows of numbers"),
        ("a,b\n1,2".encode("utf-16"), 2, "not UTF-8"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, text, width, message):
    with pytest.raises(sf.FlowError, match=rf"data\.csv: .*{message}"):
        read(tmp_path, text, width)


def test_numpy_files_are_read_by_name_and_never_unpickled(tmp_path):
    np.savez(archive := tmp_path / "data.npz", x=TABLE, y=[7])
    assert read_recording(str(archive), "x", 2).tolist() == TABLE
    assert read_recording(f"{archive}:y", "x", 1).tolist() == [7]
    with pytest.raises(sf.FlowError, match="no array 'z'"):
        read_recording(str(archive), "z", 2)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    with pytest.raises(sf.FlowError, match="cannot be read as numbers"):
        read_recording(str(tmp_path / "objects.npy"), "x", 1)
