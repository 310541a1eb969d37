"""The journal, the publisher and the subscriber."""
