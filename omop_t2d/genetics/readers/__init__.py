"""One reader for each genotype format, behind `fileset.Fileset`."""
