def explanations(target):
    """The manifests of a target's explanations, for the report."""
    return []


rule gather_apparent:
    localrule: True
    input:
        expand("results/{{name}}/apparent/{model}.csv", model=FITTED),
    output:
        "results/{name}/apparent.csv",
    params:
        spec=spec_of("gather_apparent"),
    log:
        "logs/gather_apparent/{name}.log",
    script:
        "../scripts/gather_apparent.py"
