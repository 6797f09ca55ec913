"""What a column's name suggests that it holds."""

import re

from msiscreen.study.spreadsheet import header_key


class Words:
    """Matches a header in which one of these patterns stands as whole words."""

    def __init__(self, *patterns: str) -> None:
        self._pattern = re.compile(rf"(?<![a-z])(?:{'|'.join(patterns)})(?![a-z])")

    def within(self, header: str) -> bool:
        return any(map(self._pattern.search, _spellings(header)))

    def are(self, header: str) -> bool:
        return any(map(self._pattern.fullmatch, _spellings(header)))


def _spellings(header: str) -> list[str]:
    """As typed, and with `PatientID` taken apart."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return [" ".join(re.findall(r"\w+", header_key(text))) for text in (header, apart)]


_NUMBERED = "(?:id|identifier|no|nr|number|nummer|code|barcode)"
PATIENT = Words(rf"(?:\w+ )?(?:patient(?:en)?|pat|participant|subject|case) ?{_NUMBERED}?", "患者")
IDENTIFIER = Words("p?id", "identifier", "barcode", "uu?id", "mrn", "accession", "编号", "住院号")
SITE = Words(
    r"(?:hospital|cent(?:re|er)|institution|clinic|klinik|zentrum)(?: name| id| code)?",
    "(?:tissue source|study) site(?: code)?",
    "医院",
)
MSI = Words(
    r"msi\w*", "mss", "[dp]?mmr[dp]?", r"mi[ck]rosatel\w*", "mismatch", "微卫星", "错配修复"
)
STAIN = Words(r"(?:ihc )?h?(?:mlh|msh|pms) ?\d(?: ihc| stain\w*| expression| protein| status)?")
LABEL = Words("label", "target")
CODED = Words("stage", "stadium", "grad(?:e|ing)", "y?[cp]?[tnm]", "tnm", "ecog", "asa", "分期")
CLINICAL = Words(
    *("age", "sex", "gender", "side", "sidedness", "left", "location", "organ", "anatomic site"),
    *(
        "(?:tumou?r|primary) site",
        "site of tumou?r",
        r"stage(?!\d)",
        "grade",
        "differentiation",
        "cea",
    ),
    *(r"histolog\w+", "mucinous", r"(?:(?:pathologic(?:al)?|clinical) |^y?[cp]?)[tnm]$"),
)

# Why a column with such a name is left out of the draft.
LEFT_OUT = {
    "may restate the label": (
        MSI,
        Words(r"h?(?:mlh|msh|pms) ?\d", "mantis", "lynch", "ihc", "bat ?2[56]"),
        LABEL,
    ),
    "a molecular result, which may restate the label": (
        Words(r"\w*muta(?:t|nt)\w*", "tmb", "indels?", "(?:non)?silent", r"\w*methylat\w*", "cimp"),
        Words("cms", "molecular", "phenotype", "signature", "aneuploidy", "genome", "braf", "pole"),
    ),
    "not known at diagnosis": (
        Words(r"surviv\w*", "death", "died", "dead", "deceased", "alive", "vital", "os", "[dpr]fs"),
        Words("dss", r"recurr\w*", "relapse", "progression", "follow ?up", "adjuvant", "response"),
        Words("immunotherapy", "outcome", "生存", "复发"),
    ),
    "an ID, a name or a date": (
        IDENTIFIER,
        Words(r"(?:sur|first|last)?name", "initials", "address", "phone", "(?:zip|post) ?code"),
        Words("birth(?:day|date)?", "dob", "date", "datum", "姓名", "日期"),
        Words(f"(?:patient|case|record|hospital|nhs|sample|specimen|lab) {_NUMBERED}"),
    ),
    "tells where the patient is from, and so suits `site` or `external`": (
        SITE,
        Words("cohort", "batch", "country", "project", "scanner", "dataset"),
    ),
}
