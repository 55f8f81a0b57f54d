"""Small simulated files, and the ways in which people save and damage them."""

import gzip
import json
from pathlib import Path

from hypothesis import strategies as st

SCORES = [91.25, 88.5, 40.75, 86.0]


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def libvmaf_json(scores=SCORES, step=1, metric="vmaf"):
    frames = [
        {"frameNum": i * step, "metrics": {"adm2": 0.9, metric: q}} for i, q in enumerate(scores)
    ]
    return json.dumps(
        {"fps": 412.5, "frames": frames, "pooled_metrics": {metric: {"mean": 1}}}, indent=1
    )


def lines(template, first=0):
    return "".join(template.format(n=n, m=n + 1, q=q) + "\n" for n, q in enumerate(SCORES, first))


LOGS = {
    "libvmaf json": libvmaf_json(),
    "libvmaf xml": "<VMAF><frames>\n"
    + lines('<frame frameNum="{n}" adm2="1" vmaf="{q}"/>')
    + "</frames></VMAF>",
    "libvmaf csv": "Frame,adm2,vmaf,\n" + lines("{n},0.9,{q:.4f},"),
    "libvmaf sub": lines("{{{n}}}{{{m}}}frame: {n}|adm2: 0.9|vmaf: {q:.4f}|"),
    "run_vmaf text": "Result:\n"
    + lines("Frame {n}: adm_score:0.9, VMAF_score:{q:.4f}")
    + "Aggregate (mean): VMAF_score:1\n",
    "run_vmaf json": json.dumps(
        {
            "executorId": "x",
            "frames": [{"frameNum": n, "adm": 1, "VMAF_score": q} for n, q in enumerate(SCORES)],
        }
    ),
    "ffmpeg psnr": lines("n:{n} mse_avg:1.00 psnr_avg:{q:.2f} psnr_y:30.00 ", 1),
    "ffmpeg ssim": lines("n:{n} Y:0.90 All:{q:.6f} (15.800000)", 1),
    "ffmpeg xpsnr": lines("n:    {n}  XPSNR y: {q:.4f}  XPSNR u: 30.0000", 1)
    + "\nXPSNR average, 4 frames  y: 1.0\n",
    "ffmpeg metadata": lines(
        "frame:{n} pts:{n} pts_time:0\nlavfi.psnr.mse.y=1.0\nlavfi.psnr.psnr_avg={q:.6f}"
    ),
    "ffqm json": json.dumps(
        {"vmaf": [{"n": n, "vmaf": q} for n, q in enumerate(SCORES, 1)], "global": {}}
    ),
    "ffqm csv": "n,vmaf,input_file_dist,input_file_ref\n" + lines("{n},{q},d.mp4,r.mp4", 1),
    "table": "frame\tquality\n" + lines("{n}\t{q}"),
    "bare column": lines("{q}"),
    "bare column, decimal comma": "vmaf\n" + lines("{q}").replace(".", ","),
    "named list": json.dumps({"model": "x", "scores": SCORES}),
}

SAVED_FORMS = {
    "clean": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode(), mtime=0),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}
SAVED_TABLES = {
    **SAVED_FORMS,
    "semicolons": lambda text: text.replace(",", ";").encode(),
    "tabs": lambda text: text.replace(",", "\t").encode(),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ",").encode(),
    "title": lambda text: ("Results of test 3\nexported, unchanged\n\n" + text).encode(),
    "padded title": lambda text: (
        "Results" + "," * text.split("\n")[0].count(",") + "\n" + text
    ).encode(),
    "blank rows": lambda text: text.replace("\n", "\n\n,,\n").encode(),
    "spaces": lambda text: text.replace(",", " , ").encode(),
    "capitals": lambda text: text.replace(
        text.split("\n")[0], text.split("\n")[0].upper(), 1
    ).encode(),
    "saved index": lambda text: "".join(
        f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(text.splitlines())
    ).encode(),
}


@st.composite
def damaged(draw, originals):
    """A file with a few stretches cut out, repeated, or overwritten."""
    data = draw(st.sampled_from(list(originals)))
    pieces = [
        b",",
        b";",
        b'"',
        b"\n",
        b"-",
        b"nan",
        b"inf",
        b"1e999",
        b"[",
        b"{",
        b"}",
        b"null",
        b"\0",
        b"\xff",
    ]
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 2, 5, 20, len(data)]))
        filler = draw(st.sampled_from([b"", data[start:end] * 2, *pieces]) | st.binary(max_size=3))
        data = data[:start] + filler + data[end:]
    return data
