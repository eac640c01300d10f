"""The connective model: frozen backbones give evidence about a pair, and a small head weighs it."""
