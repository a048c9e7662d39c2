"""Taking the voice out of a sound, so that its music and effects can stay under the dub."""
