"""The experiments of Bowen, Price, Stein and Yang, run on a model before it ships."""
