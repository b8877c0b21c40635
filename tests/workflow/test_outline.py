from fire_nodes.workflow.outline import outline
from tests.support import given, workflow


def test_a_password_in_the_file_is_masked_in_a_report():
    written = {
        "url": ["jdbc:x://me:oak@db/a?password=elm&ssl=1", "jdbc:x://db?password=${env:P}"],
        "options": {"Password": "ash", "token": "${env:T}"},
    }
    job = workflow(given(written))
    assert outline(job.to_dict(), job.drafts, {})["rows"].settings["grid"] == {
        "url": ["jdbc:x://me:***@db/a?password=***&ssl=1", "jdbc:x://db?password=${env:P}"],
        "options": {"Password": "***", "token": "${env:T}"},
    }
