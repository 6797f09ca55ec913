rule write_cohort:
    input:
        study.begin,
    output:
        "results/cohort.csv",
    log:
        "logs/write_cohort.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("write_cohort")
    resources:
        **needs.resources("write_cohort"),
    params:
        spec=specs.table("write_table", plan.cohort),
        table=Untracked(plan.cohort),
    script:
        "../scripts/write_table.py"


rule assign_patients:
    input:
        study.begin,
    output:
        "results/{name}/patients.csv",
    log:
        "logs/assign_patients/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("assign_patients")
    resources:
        **needs.resources("assign_patients"),
    params:
        spec=lambda w: specs.table("write_table", plan.patients[w.name]),
        table=lambda w: Untracked(plan.patients[w.name]),
    script:
        "../scripts/write_table.py"


rule write_features:
    input:
        study.begin,
    output:
        rows="results/features/{table}.parquet",
        csv="results/features/{table}.csv",
    log:
        "logs/write_features/{table}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: needs.threads("write_features")
    resources:
        **needs.resources("write_features"),
    params:
        spec=lambda w: specs.table("write_features", plan.rows[w.table]),
        table=lambda w: Untracked(plan.rows[w.table]),
    script:
        "../scripts/write_features.py"
