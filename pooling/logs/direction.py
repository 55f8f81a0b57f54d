"""Whether a metric's name says that higher scores are better."""

import re

_HIGHER = (
    r"[wxc]?psnr|wspsnr|(ms|iw|cw|f|hdr)?ssim|ssimplus|ssimulacra2|vmaf|vifp?|adm|dlm|fsimc?|vsi"
    r"|haarpsi|uqi|ifc|[vw]?snr|seg[a-z]?snr|jod|(cv|fv|hdr|colorvideo|fovvideo)vdp|quality|o(21|22"
    r"|34|35|46)|p120[34]|avqbits[a-z]*|avqt|musiq|maniqa|topiq|clipiqa|hyperiqa|dbcnn|nima|liqe"
    r"|paq2piq|qalign|cvqa|dover|fast(er)?vqa|vsfa|uvq|pesq|polqa|visqol|e?stoi|nisqa|(si)?s[dn]r|odg"
    r"|(dns|ut|plc|aec|sig)?mos"
)
_LOWER = (
    r"[efs]?lpips|flolpips|a?dists|dreamsim|pieapp|(il|n)?niqe|brisque|p?iqe|[nr]?mse|mae|m?sad"
    r"|sse|cambi|(ms)?gmsd|mdsi|butteraugli|dssim|ssimulacra|[st]{1,2}rred|speedqa|nlpd|vqm|mcd"
    r"|deltae(itp)?|de(2000|76|94|itp)|f[aiv]d|kid|lsd|warpq|[wc]er|(st)?mad|flip|blur(riness)?"
    r"|blurdetect|block(iness|detect)|banding|distances?"
)
_VARIANT = r"(y|u|v|cb|cr|yuv|rgb|avg|mean|score|alex(net)?|vgg|squeeze|hvsm?|neg|xl)?"
# Also names of clips, of distortions and of sheets, so a file's name proves nothing by them.
_EVERYDAY = r"quality|mos|m?sad|mad|kid|fad|flip|blur.*|block.*|banding|distances?|dover|nima|snr"
_MOST_WORDS = 4  # in one metric's name, as in ST-RRED or p.1204.3
_PREFIX = re.compile(r"((mean|avg|average|frame|float|integer|lavfi|metric|score|luma|[yuv]) )*")
# These make another quantity of a metric: its spread, a difference, a component of its features.
_DERIVED = re.compile(
    r"\b(std|stdev|stddev|sd|var|variance|range|iqr|diff|drop|loss|err|error|inv|inverse|minus"
    r"|rank|time|param|parameter)\b|\bdelta (?!e)|\bvalue \d|^(neg|negative|1) "
)
# Words that may follow a metric's name and leave its direction alone: a plane, a model, an average.
# Any other, as in "SSIM mapped" or "niqe_norm", may mean that it was turned round.
_HARMLESS_SUFFIX = re.compile(
    _VARIANT + r"|\d+|[a-z]|luma|chroma|all|db|scores|values?|level|points?|scale|egl|model|phone"
    r"|hd|uhd|sdr|hdr|bits?|float|integer|fr|nr|wb|nb|speech|audio|video|sig|bak|ovrl|overall|lqo"
    r"|pred|predicted|frames?|per|average|median|min|max|minimum|maximum|harmonic|perc|percentile"
)
_MERELY_MENTIONED = re.compile(r"\b(no|without|with) [a-z]+|(?<=.) (flip|blur)\b")


def higher_is_better(metric: str) -> bool | None:
    """Tell by a metric's name whether higher is better; None where the name leaves it open.

    >>> [higher_is_better(name) for name in ("PSNR_Y", "LPIPSalex", "vmaf_no_cambi", "vmaf_std")]
    [True, False, True, None]
    """
    name, _, rule = metric.replace("Δ", "delta").partition(":")
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)[:200].casefold()
    text = " ".join(re.findall(r"[^\W\d_]+|\d+", spaced)).rpartition("feature")[2].strip()
    if rule and higher_is_better(name) is None:  # a model or a tool, and then its metric
        return higher_is_better(rule)
    if _DERIVED.search(text) or _DERIVED.search(rule.partition("(")[0].replace("_", " ")):
        return None
    words = _MERELY_MENTIONED.sub("", text[_PREFIX.match(text).end() :]).split()  # type: ignore[union-attr]
    found, start = {}, 0
    while start < len(words):
        length, direction = _metric_at_start(words[start : start + _MOST_WORDS])
        if direction is not None:
            found[start] = direction
        elif found and not _HARMLESS_SUFFIX.fullmatch(words[start]):
            return None
        start += length
    if set(found.values()) == {False}:  # net_mse may be a model trained on MSE
        return False if 0 in found else None
    return True if set(found.values()) == {True} else None


def metric_in_name(stem: str) -> str | None:
    """Return the metric that a file's name ends or starts with, as in ``clip1_lpips``."""
    words = re.split(r"[_.\- ]", stem)
    ends = ["_".join(part) for n in (3, 2, 1) for part in (words[-n:], words[:n])]
    for end in ends:
        direction = _metric_at_start([end.replace("_", "").casefold()])[1]
        if direction is not None and not re.fullmatch(_EVERYDAY, end, re.I):
            return end
    return None


def _metric_at_start(words: list[str]) -> tuple[int, bool | None]:
    """Return the longest run of words that names a metric, and that metric's direction."""
    for length in range(len(words), 0, -1):
        for direction, names in ((True, _HIGHER), (False, _LOWER)):
            if re.fullmatch(f"({names}){_VARIANT}", "".join(words[:length])):
                return length, direction
    return 1, None
