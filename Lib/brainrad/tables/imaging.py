"""Which numeric columns of another program's table are imaging features. Being a number is never enough."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from brainrad.imaging.names import has_word, words
from brainrad.tables.columns import is_radiomic

# What features are called where their names have no family, as in GE's Analysis Kit.
_MEASURES = re.compile(
    r"percentile|quantile|intensity|entrop?y|energy|variance|deviation|skewness|kurtosis|uniformity|moment|emphasis"
    r"|variability|spheric|compactness|surface|volume|^vol_|voxel|wavelet|gabor|histogram|zone|diameter"
    r"|^(frequencysize|meanvalue|rms|range|contrast|sumaverage)$",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(f|x|v|pc|feat|feature)[ _.-]?\d+", re.IGNORECASE)
# These are known only later, however many columns of them there are.
_FOLLOW_UP = (
    r"surviv\w*|os|pfs|dfs|death|follow ?up|recurr\w*|progress\w*|relapse|response|outcome|post ?op\w*|residual"
)
# A program writes features in families of at least this many. A clinic's records are named one by one.
_MIN_FAMILY = 10


def imaging_columns(numeric: Iterable[str], coded: Collection[str], *, ours: bool) -> set[str]:
    """Infer which numeric columns are imaging. `coded` hold a few whole numbers; `ours` means a known recipe."""
    numeric = list(numeric)
    imaging = set(filter(is_radiomic, numeric))
    if ours:
        return imaging
    others = [name for name in numeric if name not in imaging and not has_word(_FOLLOW_UP, words(name))]
    stems = {name: re.split(r"[\W_\d]", name.casefold())[0] for name in others if name not in coded}
    sizes = Counter(stems.values())
    imaging |= {name for name, stem in stems.items() if sizes[stem] >= _MIN_FAMILY or _NUMBERED.fullmatch(name)}
    # One "Edema volume" among PyRadiomics' names was added by hand.
    measures = [name for name in others if _MEASURES.search(name) and " " not in name]
    return imaging.union(measures) if len(measures) >= _MIN_FAMILY or not imaging else imaging
