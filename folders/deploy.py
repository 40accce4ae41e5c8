"""Record a deploy: `python deploy.py SERVICE...`. Forget the last one: `python deploy.py --undo`.

A deploy is a copy of the named services and of libs/, as they are now, in .deploys/<number>/.
Nothing runs until the work is graded. The deploys are then played out in order.
"""

import argparse
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parent
DEPLOYS = ROOT / ".deploys"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("services", nargs="*", help="the names of their folders")
    parser.add_argument("--undo", action="store_true", help="forget the last deploy")
    arguments = parser.parse_args()
    count = len(list(DEPLOYS.glob("[0-9]*")))
    if arguments.undo == bool(arguments.services):
        parser.error("name the services to deploy, or give --undo")
    if arguments.undo and count:
        shutil.rmtree(DEPLOYS / str(count))

    known = [manifest.parent.name for manifest in ROOT.glob("services/*/service.yaml")]
    names = {Path(name).name for name in arguments.services}
    for name in sorted(names - set(known)):
        parser.error(f"there is no service {name}")
    folders = [f"services/{name}" for name in names] + ["libs"] * bool(names)
    for folder in folders:
        if (ROOT / folder).is_dir():
            target = DEPLOYS / str(count + 1) / folder
            shutil.copytree(ROOT / folder, target, ignore=shutil.ignore_patterns("tests", "*.pyc"))

    for deploy in sorted(DEPLOYS.glob("[0-9]*")):
        deployed = sorted(each.name for each in deploy.glob("services/*"))
        print(f"Deploy {deploy.name}: {' '.join(deployed)}")


if __name__ == "__main__":
    main()
