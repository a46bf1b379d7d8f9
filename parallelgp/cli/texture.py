"""Evolve formulas that draw textures, or that tell photographed textures apart."""

import argparse

from parallelgp.cli import texture_classify, texture_features, texture_generate, texture_predict

ACTIONS = {
    "generate": texture_generate,
    "features": texture_features,
    "classify": texture_classify,
    "predict": texture_predict,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, module in ACTIONS.items():
        text = module.__doc__
        action = actions.add_parser(name, help=text, description=text, allow_abbrev=False)
        module.add_arguments(action)
        action.set_defaults(action=module.run, flags=list(action._option_string_actions))


def run(arguments: argparse.Namespace) -> int:
    return int(arguments.action(arguments))
