"""Reads a model's reply: exactly, or not at all."""

from fairmirror_gateway.answers.reading import is_intermediate, read_answer
from fairmirror_gateway.answers.refusals import is_content_filter_error
from fairmirror_gateway.answers.replies import Reply, decode_reply

__all__ = ["Reply", "decode_reply", "is_content_filter_error", "is_intermediate", "read_answer"]
