# The functions that name the inputs of rules, in the order of the stages.
def shards_of(source, folder="results/sources/{source}", **wildcards):
    numbers = range(len(plan.shards[source]))
    return expand(f"{folder}/{{shard}}", source=source, shard=numbers, **wildcards)


def scores_of(wildcards, models):
    return expand("results/{target}/scores/{model}.csv", target=wildcards.target, model=models)


def images_of(model):
    (source,) = plan.config.models[model].source
    return {"files": f"results/sources/{source}.csv", "bags": shards_of(source)}


def network_inputs(wildcards):
    passed = plan.config.models[wildcards.network].passed
    return images_of(wildcards.network) | {
        "patients": PATIENTS.format(target=wildcards.target),
        "passed": expand("results/features/{source}.parquet", source=passed),
    }


def parent_of(analysis, model):
    """In a step of transfer, the folder of the study's own fits."""
    return [f"results/{analysis.split('/')[0]}/models/{model}"] * specs.is_transfer(analysis)


def first_weights(wildcards):
    parent = parent_of(wildcards.target, wildcards.network)
    return f"{parent[0]}/final.fit" if parent else specs.start_of(wildcards.network)


def summarised(wildcards):
    network = plan.config.models[wildcards.summary].image_scores
    return f"results/{wildcards.target}/image_scores/{network}.csv"


def embedding_shards(source, encoder):
    if source in specs.sources("features"):
        return shards_of(source)
    return shards_of(source, "results/embeddings/{source}/{encoder}", encoder=encoder)


def embeddings_of(model):
    (source,) = plan.config.models[model].source
    return {
        "files": f"results/sources/{source}.csv",
        "embeddings": embedding_shards(source, specs.encoder_of(model)),
    }


def mil_inputs(wildcards):
    model = plan.config.models[wildcards.mil]
    return embeddings_of(wildcards.mil) | {
        "weights": [specs.start_of(wildcards.mil)] if model.encoder else [],
        "parent": parent_of(wildcards.target, wildcards.mil),
        "values": [f"results/features/{model.pretrain}.parquet"] if model.pretrain else [],
    }


def ensemble_inputs(wildcards):
    ensemble = plan.config.ensembles[wildcards.ensemble]
    return {
        "patients": PATIENTS.format(target=wildcards.target),
        "members": scores_of(wildcards, ensemble.of),
        "passed": expand("results/features/{source}.parquet", source=ensemble.passed),
    }


def apparent_members(wildcards):
    """Imported scores were not fitted here, so they are the same as in cross-validation."""
    return [
        f"results/{wildcards.target}/{'apparent' if member in FITTED else 'scores'}/{member}.csv"
        for member in plan.config.ensembles[wildcards.ensemble].of
    ]


def rerun_scores(wildcards):
    rerun = plan.config.reruns[wildcards.rerun]
    return expand(
        "results/{name}/{rerun}/{number}/scores/{model}.csv",
        model=rerun.models or plan.config.names,
        number=range(1, rerun.repeats + 1),
        **wildcards,
    )


def on_shares(kind):
    shares, models = ON_SHARES[kind]
    steps = expand("results/{{name}}/{kind}/{number}", kind=kind, number=range(len(shares)))
    return [f"{step}/scores/{model}.csv" for step in steps for model in models]


def rescoring_inputs(wildcards):
    name, model = wildcards.name, wildcards.model
    folder = f"results/{name}/models/{model}"
    if model in specs.embedded:
        return images_of(model) | embeddings_of(model) | {"fits": folder}
    network = getattr(plan.config.models[model], "image_scores", model)
    return images_of(model) | {
        "images": f"results/{name}/image_scores/{network}.csv",
        "fits": (
            [f"{folder}/{fold}.fit" for fold in plan.fits[name]] if model == network else folder
        ),
    }


def explanations(target):
    """The manifests of a target's explanations and further analyses, for the report."""
    own = expand(EXHIBITS["manifest"], name=target, model=EXPLAINED)
    return own + expand(SENSITIVITY, name=target)


def explanation_spec(script, *settings):
    own = plan.config.explain.model_dump(include=set(settings))
    return spec_of(script, settings=own, seed=plan.config.split.seed)


def rows_to_explain(wildcards):
    if stack := plan.config.ensembles.get(wildcards.model):
        return {
            "rows": expand("results/features/{source}.parquet", source=stack.passed),
            "members": expand("results/{name}/scores/{of}.csv", name=wildcards.name, of=stack.of),
            "imported": [
                f"results/{wildcards.name}/models/{of}" for of in stack.of if of in plan.imported
            ],
        }
    return {"rows": specs.rows_of(wildcards.model), "members": [], "imported": []}


def images_to_explain(wildcards):
    name, model = wildcards.name, wildcards.model
    if model in specs.encoded:
        own = {"fits": f"results/{name}/models/{model}", "weights": specs.start_of(model)}
        return images_of(model) | embeddings_of(model) | own
    return images_of(model) | {
        "fits": [f"results/{name}/models/{model}/{fold}.fit" for fold in plan.fits[name]],
        "image_scores": f"results/{name}/image_scores/{model}.csv",
    }


def tables_of(*names):
    return [f"results/{{name}}/tables/{table}.csv" for table in names]


def fits_of(wildcards):
    folder = f"results/{wildcards.target}/models"
    folds = plan.fits[wildcards.target]
    return [
        *expand(
            f"{folder}/{{model}}", model=[name for name in FITTED if name not in specs.networks]
        ),
        *expand(f"{folder}/{{model}}/{{fold}}.fit", model=specs.networks, fold=folds),
    ]


def target_tables(name):
    """In the order of the workbook's sheets."""
    made = [
        *rules.audit_models.output,
        rules.chart_flow.output.table,
        *rules.analyse_models.output,
        *EVALUATED[1:],
        *rules.describe_fits.output,
        *tables_of(*plan.config.reruns),
    ]
    return [path.format(name=name, target=name) for path in made]


def bundles(wildcards):
    files = expand(BUNDLE, name=plan.config.targets, model=bundling.named)
    for name in plan.config.targets if bundling.awaits_primary else []:
        chosen = Path(checkpoints.choose_primary.get(name=name).output[0])
        files.append(BUNDLE.format(name=name, model=chosen.read_text(encoding="utf-8").strip()))
    return files
