"""msiscreen: from a hospital's spreadsheet and images to validated models and a report."""

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/plan.smk"


rule all:
    default_target: True
    input:
        lambda wildcards: study.begin(),
        "results/report.html",
        expand("results/features/{source}.csv", source=specs.sources("table", "radiomics")),
        expand("results/pictures/{source}", source=specs.sources("slides", "radiomics")),
        expand("results/{name}/heatmaps/{network}", name=plan.config.targets, network=specs.on_slides),


include: "workflow/rules/cohort.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/radiomics.smk"
include: "workflow/rules/learners.smk"
include: "workflow/rules/imported.smk"
include: "workflow/rules/networks.smk"
include: "workflow/rules/slides.smk"
include: "workflow/rules/ensembles.smk"
include: "workflow/rules/reruns.smk"
include: "workflow/rules/explain.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/report.smk"


onstart:
    study.begin()


onsuccess:
    if Path("results/report.html").exists():
        print(f"The report is {Path('results/report.html').resolve()}")
