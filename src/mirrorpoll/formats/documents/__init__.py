"""YAML and JSON documents, such as questionnaires and studies: load, validate and write them."""
