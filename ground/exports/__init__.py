"""A block, or the crew's verdicts, as files for other programs and for paper."""
