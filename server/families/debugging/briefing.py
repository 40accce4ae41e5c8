"""A debugging task's `task_description`."""


def briefing(instruction: str) -> str:
    return f"""\
{instruction.strip()}

`files` holds the project and its public tests. Send one JSON action a step:
{{"action_type": "run_tests", "patch": "<unified diff>"}} tries a diff against the public tests. \
An empty one tests the original.
{{"action_type": "submit_patch", "patch": "<unified diff>"}} ends the episode, and pays 1 if \
every public and hidden test passes.
Each diff applies to the original files, and may touch only .py files under app/. \
{{"field_path": "DONE"}} gives up."""
