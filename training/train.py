"""Train a model on the environment: `python training/train.py --help`, and docs/training.md."""

import gc
from importlib import import_module
from typing import Annotated, Literal

import typer

from api_contract_validator.agents.errors import RunError
from api_contract_validator.agents.evaluation.config import load_env_file
from api_contract_validator.training.evaluation import evaluate_stage, evaluate_stages
from api_contract_validator.training.experiment import publisher, run_stage, settings_for
from api_contract_validator.training.settings import Settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    preset: Literal["cpu", "small", "gpu"] = "cpu",
    evaluate: Annotated[
        bool, typer.Option("--evaluate", help="Then score every stage, with a table and plots.")
    ] = False,
    controls: Annotated[
        bool,
        typer.Option(
            "--controls",
            help="Evaluate, and also score a longer warm start, and the model on swapped halves, "
            "on the documents in SPECS_DIR and one level up.",
        ),
    ] = False,
) -> None:
    """Run the warm start and GRPO, going on from wherever an earlier run stopped.

    Variables such as BASE_MODEL, MAX_STEPS and PUSH_TO_HUB override the preset.
    """
    try:
        load_env_file()
        settings = settings_for(preset)
        if controls and settings.mode != "single_turn":
            raise RunError("--controls needs single-turn episodes.")
        publish = publisher(settings)
        train(settings)
        publish(settings.grpo_dir, "")
        if evaluate or controls:
            from api_contract_validator.training.plot import write_report

            evaluate_stages(settings)
            if controls:
                run_controls(settings)
            write_report(settings.results)
            publish(settings.results, "results")
    except ModuleNotFoundError as error:
        typer.echo(f"error: {error.name} is not installed. See docs/training.md.", err=True)
        raise typer.Exit(1) from None
    except (RunError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(1) from None


def train(settings: Settings) -> None:
    if settings.use_unsloth:
        import_module("unsloth")  # it patches Transformers and TRL, so it must come before them
    import torch

    from api_contract_validator.training.grpo import train_grpo
    from api_contract_validator.training.warm_start import warm_start

    for stage, run in (("warm", warm_start), ("grpo", train_grpo)):
        if stage in settings.stages:
            run_stage(settings, stage, run)
            gc.collect()
            torch.cuda.empty_cache()


def run_controls(settings: Settings) -> None:
    from api_contract_validator.training.checks import write_checks
    from api_contract_validator.training.warm_start import longer_warm_start

    write_checks(settings)
    if settings.warm_examples:
        run_stage(settings, "longer_warm", longer_warm_start)
        evaluate_stage(settings, "longer_warm")


if __name__ == "__main__":
    app()
