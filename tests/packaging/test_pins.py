"""The image's pins, and the settings that a Space reads."""

import re
import tomllib
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from api_contract_validator.server.web.settings import Settings

CHECKOUT = Path(__file__).parents[2]
IMAGE = {"sys_platform": "linux", "platform_system": "Linux", "python_version": "3.11"}


def read(name):
    return (CHECKOUT / name).read_text("utf-8")


def pins():
    lines = read("server/requirements.txt").splitlines()
    assert [line for line in lines if not re.fullmatch(r"[a-z0-9-]+==[\w.]+", line)] == []
    return dict(line.split("==") for line in lines)


def test_the_pins_satisfy_every_dependency():
    declared = map(Requirement, tomllib.loads(read("pyproject.toml"))["project"]["dependencies"])
    needed = [each for each in declared if not each.marker or each.marker.evaluate(IMAGE)]
    pinned = {each: pins().get(canonicalize_name(each.name)) for each in needed}
    unmet = [str(each) for each, pin in pinned.items() if not pin or pin not in each.specifier]
    assert unmet == [], "regenerate server/requirements.txt: see docs/deployment.md"


def test_the_image_has_no_training_stack():
    heavy = {"torch", "transformers", "trl", "peft", "datasets", "unsloth", "ray", "verifiers"}
    assert heavy.isdisjoint(pins())


def test_the_space_opens_the_servers_port_at_the_playground():
    before, front_matter, _ = read("README.md").split("---\n", 2)
    space = yaml.safe_load(front_matter)
    port = Settings.model_fields["port"].default
    assert (before, space["sdk"], space["app_port"]) == ("", "docker", port)
    assert "openenv" in space["tags"] and "base_path" not in space
    assert f"PORT={port} " in read("Dockerfile")


def test_only_containers_listen_on_every_address():
    assert Settings.model_fields["host"].default == "127.0.0.1"
    assert "HOST=0.0.0.0 " in read("Dockerfile")
    manifest = yaml.safe_load(read("integrations/ray_serve/rayservice.yaml"))
    assert yaml.safe_load(manifest["spec"]["serveConfigV2"])["http_options"]["host"] == "0.0.0.0"
