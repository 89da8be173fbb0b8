"""Pretrained sentence encoders. Their libraries are optional, and are imported only when an encoder is opened."""
