"""`fire-nodes validate`."""

from fire_nodes.cli.options import Variables, WorkflowFile, loaded


def validate(file: WorkflowFile, var: Variables = None) -> None:
    """Check a workflow's fields and graph, without starting Java."""
    workflow, _ = loaded(file, var)
    print(f"{file} is valid: {len(workflow.drafts)} nodes.")
