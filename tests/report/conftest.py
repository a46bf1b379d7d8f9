from tests.cli.conftest import working_folder

__all__ = ["working_folder"]
