"""Score a model on the environment: `python inference.py --help`, and docs/evaluation.md."""

from api_contract_validator.agents.evaluation.command import app

if __name__ == "__main__":
    app()
