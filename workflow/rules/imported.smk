wildcard_constraints:
    imported=one_of(plan.imported),


rule fit_imported:
    input:
        PATIENTS,
    output:
        directory("results/{target}/models/{imported}"),
    log:
        "logs/fit_imported/{target}/{imported}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("fit_imported")
    resources:
        **needs.resources("fit_imported"),
    params:
        spec=lambda w: specs.table("fit_imported", plan.imported[w.imported]),
        table=lambda w: Untracked(plan.imported[w.imported]),
    script:
        "../scripts/fit_imported.py"


rule score_imported:
    input:
        patients=PATIENTS,
        fits=rules.fit_imported.output[0],
    output:
        "results/{target}/scores/{imported}.csv",
    log:
        "logs/score_imported/{target}/{imported}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("score_imported")
    resources:
        **needs.resources("score_imported"),
    params:
        spec=lambda w: specs.table("score_imported", plan.imported[w.imported]),
        table=lambda w: Untracked(plan.imported[w.imported]),
    script:
        "../scripts/score_imported.py"
