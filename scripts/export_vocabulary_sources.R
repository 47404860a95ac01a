# Writes the tables that scripts/make_vocabulary.py needs from R packages.
# Usage: Rscript scripts/export_vocabulary_sources.R FOLDER
# It needs msigdbr 7.5.1, babelgene 22.9 and org.Hs.eg.db 3.16, and in FOLDER
# the file MP_list.RDS.gz of the repository tiroshlab/3ca.

folder <- commandArgs(trailingOnly = TRUE)
stopifnot("Give the folder of the sources" = length(folder) == 1)

write_table <- function(table, name) {
  file <- gzfile(file.path(folder, name), "w")
  on.exit(close(file))
  write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
}

write_sets <- function(sets, name) {
  genes <- vapply(sets, function(x) paste(unique(x), collapse = "\t"), "")
  file <- gzfile(file.path(folder, name), "w")
  on.exit(close(file))
  writeLines(paste(names(sets), "na", genes, sep = "\t"), file)
}

# The packages' own functions answer queries, and we need their whole tables.
tables_of <- function(package) {
  tables <- new.env()
  lazyLoad(file.path(find.package(package), "R", "sysdata"), tables)
  tables
}

msigdb <- tables_of("msigdbr")
sets <- msigdb$msigdbr_genesets
# KEGG and BioCarta are not under MSigDB's open licence.
sets <- sets[
  sets$gs_cat %in% c("H", "C2", "C4", "C5", "C6") &
    !grepl("KEGG|BIOCARTA|HPO", sets$gs_subcat),
]
pairs <- msigdb$msigdbr_geneset_genes
genes <- msigdb$msigdbr_genes
write_sets(
  split(
    genes$human_gene_symbol[match(pairs$gene_id, genes$gene_id)],
    sets$gs_name[match(pairs$gs_id, sets$gs_id)]
  ),
  "msigdb.gmt.gz"
)

programmes <- readRDS(gzcon(gzfile(file.path(folder, "MP_list.RDS.gz"), "rb")))
write_sets(unlist(programmes, recursive = FALSE), "3ca.gmt.gz")

pairs <- tables_of("babelgene")$orthologs_df
columns <- c("human_symbol", "symbol", "entrez", "ensembl", "support_n")
write_table(pairs[pairs$taxon_id == 10090, columns], "orthologues.tsv.gz")

database <- DBI::dbConnect(
  RSQLite::SQLite(),
  system.file("extdata", "org.Hs.eg.sqlite", package = "org.Hs.eg.db")
)
joined <- function(table, column) {
  sprintf(
    "(SELECT group_concat(%s, ' ') FROM %s WHERE _id = genes._id)",
    column, table
  )
}
query <- paste(
  "SELECT gene_id AS entrez, symbol,",
  joined("genetype", "gene_type"), "AS type,",
  joined("chromosomes", "chromosome"), "AS chromosome,",
  joined("cytogenetic_locations", "cytogenetic_location"), "AS band,",
  joined("ensembl", "ensembl_id"), "AS ensembl,",
  joined("alias", "alias_symbol"), "AS aliases",
  "FROM genes JOIN gene_info USING (_id)"
)
write_table(DBI::dbGetQuery(database, query), "human_genes.tsv.gz")
DBI::dbDisconnect(database)
