"""The works that the methods text cites, numbered in the order of their first mention."""

import re
from collections.abc import Mapping

WORKS = {
    "clear": "Kocak B, Baessler B, Bakas S, et al. CheckList for EvaluAtion of Radiomics research "
    "(CLEAR). Insights Imaging 2023;14:75.",
    "delong": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "1988;44:837-845.",
    "holm": "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat "
    "1979;6:65-70.",
    "nadeau": "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn "
    "2003;52:239-281.",
    "obuchowski": "Obuchowski NA. Nonparametric analysis of clustered ROC curve data. Biometrics "
    "1997;53:567-578.",
    "pyradiomics": "van Griethuysen JJM, Fedorov A, Parmar C, et al. Computational radiomics "
    "system to decode the radiographic phenotype. Cancer Res 2017;77:e104-e107.",
    "snakemake": "Mölder F, Jablonski KP, Letcher B, et al. Sustainable data analysis with "
    "Snakemake. F1000Res 2021;10:33.",
    "stard": "Bossuyt PM, Reitsma JB, Bruns DE, et al. STARD 2015: an updated list of essential "
    "items for reporting diagnostic accuracy studies. BMJ 2015;351:h5527.",
    "tong": "Tong X, Feng Y, Li JJ. Neyman-Pearson classification algorithms and NP receiver "
    "operating characteristics. Sci Adv 2018;4:eaao1659.",
    "tripod": "Collins GS, et al. TRIPOD+AI statement: updated guidance for reporting clinical "
    "prediction models that use regression or machine learning methods. BMJ 2024. "
    "doi:10.1136/bmj-2023-078378.",
    "vickers": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Med Decis Making 2006;26:565-574.",
}
_MENTION = re.compile(rf"\[@({'|'.join(WORKS)})\]")


def with_references(paragraphs: Mapping[str, str]) -> dict[str, str]:
    """Each `[@key]` as a number, and a last paragraph with one work a line."""
    cited = list(dict.fromkeys(_MENTION.findall(" ".join(paragraphs.values()))))
    numbered = {
        title: _MENTION.sub(lambda found: f"[{cited.index(found[1]) + 1}]", text)
        for title, text in paragraphs.items()
    }
    lines = [f"{at}. {WORKS[key]}" for at, key in enumerate(cited, 1)]
    return {**numbered, "References": "\n".join(lines)}
