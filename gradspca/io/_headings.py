"""What the headings and names in expression tables mean."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from gradspca._types import Mask

_NOISE = re.compile(r"\((bp|nt|kb|bases|%|years?)\)|[\W_]")
# HTSeq has put two underscores in front since version 0.5.4, and R's make.names
# puts an X before those.
_HTSEQ = r"(?:X?__)?(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
_STAR = r"N_(?:unmapped|multimapping|noFeature|ambiguous)"
_FEATURECOUNTS = r"Assigned|Unassigned_\w+"
_COUNTER = re.compile(f"{_HTSEQ}|{_STAR}|{_FEATURECOUNTS}", re.IGNORECASE)


def key(heading: str) -> str:
    """Without case, punctuation or a unit in brackets, as the patterns below take it."""
    return _NOISE.sub("", heading.lower())


def stem(name: str) -> str:
    """With 0 for each number, so that S1 and S12 are alike."""
    return re.sub(r"\d+", "0", name)


def is_a(pattern: re.Pattern[str], heading: str) -> bool:
    """Whether the heading is one that the pattern describes."""
    return bool(pattern.fullmatch(key(heading)))


@cache
def any_of(*patterns: re.Pattern[str]) -> re.Pattern[str]:
    """As one, since a table of cells has very many headings."""
    return re.compile("|".join(pattern.pattern for pattern in patterns))


_THING = "(gene|transcript|tx|feature|probe|probeset|protein|exon|target|phenotype|peak|locus)"
_SOURCE = "(ensembl|ensg|entrez|ncbi|refseq|uniprot|hgnc|mgi|hugo|gencode|external|official)"
_SAMPLE = "(sample|cell|barcode|patient|donor|subject|individual|specimen|library|run|spot|case)"

IDS = re.compile(
    # IDS is also a gene.
    rf"(?!ids$){_SOURCE}?{_THING}?(stable)?(ids?|identifier|accession)(version)?"
    rf"|{_SOURCE}{_THING}?|idref|probe(set)?|trackingid|pid|gid"
)
SYMBOLS = re.compile(rf"{_SOURCE}?{_THING}?(short)?(symbol|name)s?|{_THING}s?")
GENE_SYMBOLS = re.compile(rf"{_SOURCE}?((gene|feature)(short)?names?|(gene|feature)?symbols?)")
CHROMOSOME = re.compile(rf"{_THING}?(chr|chrom|chromosome|seqnames?)(scaffold)?(name)?")
START = re.compile(rf"({_THING}|chrom|chr|cds)?start(pos|position)?")
END = re.compile(rf"({_THING}|chrom|chr|cds)?(end|stop)(pos|position)?")
GENE_MEASURES = re.compile(
    # "Full length" is a construct, and so a sample.
    rf"(?!full)\w*length(s|bp|kb|nt|inbp|including\w+)?|(eff|{_THING})?(len|width)(bp|kb|nt)?"
    rf"|{_THING}size|basepairs|(n|num|numberof)(exons|transcripts)|(exon|transcript)count"
    rf"|(percent|percentage|pct|perc|mean)?{_THING}?gc(content|percent|pct|perc|fraction|frac|ratio)?"
    r"|entrez(gene)?(id)?"
)
GENE_FACTS = re.compile(
    rf"{_SOURCE}?{_THING}?(description|desc|title|(bio)?type|strand|version|location"
    r"|coordinates|alias(es)?|synonyms?|annotation|notes?|comments?)"
    r"|ncbigeneformerly\w+|tax(on|onomy)?id|cytoband|copies|tffamily|firstproteindescription"
)
# What DIA-NN, MaxQuant, FragPipe and Proteome Discoverer say of a protein.
PROTEIN_MEASURES = re.compile(
    r"n(proteotypic)?sequences|numberofproteins|(combined)?(total|razor|unique|razorunique)?peptides"
    r"|(number)?psms?|(unique|uniquerazor)?sequencecoverage|molweightkda|mwkda|maxpepprob"
    r"|(protein|toppeptide)probability|referenceintensity"
)
POSITION = re.compile(r"pos|position|tss|tes")  # Only beside a chromosome: Pos may be a control.
SUMMARIES = re.compile(
    r"(row)?(mean|average|avg|median|variance|stdev|stddev)(expr|expression|counts?|tpm|cpm|fpkm)?"
    r"|basemean\w*|aveexpr|logcpm|lfcse|rowsums?|gweight|gorder"
)
SPREADS = re.compile(r"sd|std|sem?|cv|var|min|max|sum")  # Only beside a mean: SD is also a diet.
# Not Pvalb, a type of neuron, or FDR1, a first-degree relative.
P_VALUES = re.compile(
    r"\w*([pq]value|padj|pvals?adj)\w*|\w*[pq]vals?\d*|adjp|fdr|(pval|fdr)\w+vs\w+|\w+vs\w+fdr"
)
FOLD_CHANGES = re.compile(r"\w*(log2?fc|foldchange|log2ratio)\w*|lfc")
STATISTICS = re.compile(r"fc|stat|teststat|t|b|f|z|lr|se|seb|pct[12]|scores?|cil|cir|value[12]")

SAMPLE_IDS = re.compile(
    rf"(tumou?r|bio)?{_SAMPLE}{{1,2}}s?(id|name|accession|identifier|label|no|number)?s?"
    r"|sampid|subjid|geoaccession|gsm|cellline|obsnames?|(depmap|model)id"
)
SAMPLE_FACTS = re.compile(
    r"age|sex|gender|batch|group|condition|class|label|replicate|time(point)?|days?|hours?|dose"
    r"|cluster|treatment|tissue|genotype|diagnosis|disease|status|(cell|sample)?type|units?"
    r"|lib(rary)?size|sizefactors?|n(count|feature)rna|ncounts|ngenes|totalcounts|percentmt"
    r"|pmi|bmi|eweight|compositeelementref"
)
UNNAMED = re.compile(r"|x|unnamed0\d?")  # As R and pandas write an empty heading back.
ROW_NUMBERS = re.compile(rf"{UNNAMED.pattern}|x1|id|index|no|row")  # If they count the rows.
# Looser than the above, for a corner cell that stands among numbers.
NAMES_HEADING = re.compile(
    r"|\D*(gene|entrez|probe|feature|transcript|name|symbol|index|id\b)\D*|sample|cell", re.I
)

# Ids of databases, and families of symbols that every mammalian table has.
_GENE_NAME = re.compile(
    # DepMap and TCGA put Entrez's id after the symbol.
    r"[A-Z][\w-]+( \(\d{4,}\)|\|\d+)|"
    r"ENS[A-Z]*[GT]\d{11}.*|FBgn\d+|WBGene\d+|AT[1-5CM]G\d{5}.*|Y[A-P][LR]\d{3}[WC].*|[NX][MR]_\d+.*"
    r"|\w+_at|ILMN_\d+|(?i:RP[LS]\d+[AL]?|(ZNF|ZFP|TMEM|LINC|CCDC|KRT|CXCL|MYH)\d+|C\d+orf\d+"
    r"|(SLC|COL)\d+A\d+|MT-(ND|CO|ATP)\d|NDUF[ABSV]\d+|ABC[A-G]\d+|ACT[ABCG]\d?|GAPDH|A1BG|A2M|AAAS)"
)
_SAMPLE_NAME = re.compile(
    r"(.*[^ACGT])?[ACGT]{12,18}([^ACGT].*)?|(GSM|[SED]R[RXS])\d{4}.*|(TCGA|GTEX|ACH)[-._].*"
)
_TELLING_NAMES = 3


def is_gene_name(name: str) -> bool:
    """Whether it can hardly be anything else."""
    return bool(_GENE_NAME.fullmatch(name) or is_counter(pd.Index([name]))[0])


def look_like_genes(names: Sequence[str]) -> bool:
    """Whether several are names that only genes have, or one is a counter's."""
    known = sum(bool(_GENE_NAME.fullmatch(name)) for name in names)
    counters = is_counter(pd.Index([name for name in names if "_" in name]))
    return known >= _TELLING_NAMES or bool(counters.any())


def look_like_samples(names: Sequence[str]) -> bool:
    """Whether most are barcodes of cells, or accessions of samples."""
    return sum(bool(_SAMPLE_NAME.fullmatch(name)) for name in names) > len(names) / 2


def is_counter(names: pd.Index) -> Mask:
    """Which ``names`` are tallies of reads by HTSeq, STAR or featureCounts, not genes."""
    found = [isinstance(x, str) and bool(_COUNTER.fullmatch(x.strip())) for x in names.tolist()]
    return np.array(found, dtype=bool)
