#' The network of a module's genes
#'
#' Gives the genes of one or several modules as a network, which
#' [plot_network()] draws and [write_network()] saves for Cytoscape or igraph.
#'
#' Nearly all pairs of genes in a module are correlated, so a network of all of
#' them shows nothing. By default each gene is joined to the five that it is
#' most strongly correlated with, whatever the sign. A hub has more edges, since
#' many genes choose it.
#'
#' The correlations are of the kind that the modules were found with, after the
#' same covariates are removed. An edge does not show that one gene regulates
#' the other.
#'
#' @param x Genes by samples, as for [module_scores()]. Of several cohorts, pass
#'   one at a time.
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param ... Must be empty.
#' @param select The modules to use, by name, label or position. By default all.
#' @param n_genes Keep only so many hubs of each module. By default all its
#'   genes.
#' @param n_neighbors How many edges each gene chooses. By default 5, or with
#'   `threshold` no limit.
#' @param threshold Join only pairs whose correlation is at least this large,
#'   whatever the sign. With 0, all pairs are joined. Over two million edges are
#'   refused.
#' @param assay.type The assay. By default, the one that the modules were found
#'   in.
#' @param covariates What to remove from every gene, instead of what the search
#'   removed.
#' @param missing `"refuse"` NA, or `"impute"` it. By default, as the modules
#'   were found.
#'
#' @return A list of two data frames, which `igraph::graph_from_data_frame()`
#'   takes as they are:
#' * `nodes` has a row for each gene, by module and with the hubs first. `id` is
#'   its name in the data, followed by " (2)" and so on if that repeats.
#'   `symbol` is the id where no symbol is known. `module`, `label`, `weight`
#'   and `kme` belong to the module in which the gene has the highest kME, and
#'   `other_modules` lists any more of the network's that it is in.
#' * `edges` has a row for each joined pair, strongest first: the ids `source`
#'   and `target`, their `correlation`, and its absolute value as the `weight`.
#'   Edges have no direction.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' network <- module_network(cells, discover_modules(cells), select = "M2")
#' head(network$nodes)
#' head(network$edges)
#' @export
module_network <- function(x, modules, ..., select = NULL, n_genes = NULL,
                           n_neighbors = NULL, threshold = NULL,
                           assay.type = NULL, covariates = NULL,
                           missing = NULL) {
  select <- as_selection(select)
  network <- call_on_modules("module_network", own_arguments())
  structure(network, class = "gradspca_network")
}

#' @export
print.gradspca_network <- function(x, ...) {
  cat(
    "A network of ", counted(nrow(x$nodes), "gene"), " in ",
    counted(length(unique(x$nodes$module)), "module"), ", with ",
    counted(nrow(x$edges), "edge"), ". See $nodes and $edges.\n", sep = ""
  )
  invisible(x)
}

#' Save a network for Cytoscape or igraph
#'
#' Writes a file that Cytoscape, igraph and networkx open. In Cytoscape, choose
#' File, Import, Network from File. In igraph, call
#' `read_graph(path, "graphml")`.
#'
#' A file is written whole or not at all. Control characters in names, which
#' these formats cannot hold, are spelt out as in "U+0007". In a table, a name
#' that a spreadsheet would run as a formula gets an apostrophe in front.
#'
#' @param network The result of [module_network()]. Columns that you add to its
#'   tables are written too.
#' @param path A name that ends in `.graphml` gives one file with the edges and
#'   all that is known of the genes. One that ends in `.tsv` or `.txt` gives the
#'   table of edges, with tabs, and with the symbols of both genes.
#' @param nodes Where to write the table of nodes too, in a file that ends in
#'   `.tsv` or `.txt`.
#'
#' @return `path`, invisibly.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' network <- module_network(cells, discover_modules(cells), select = "M2")
#' write_network(network, tempfile(fileext = ".graphml"))
#' @export
write_network <- function(network, path, nodes = NULL) {
  if (is.character(nodes)) nodes <- path.expand(nodes)
  call_on_network("write", network, list(path = path, node_path = nodes))
  invisible(path)
}

call_on_network <- function(name, network, arguments) {
  require_result(network, "gradspca_network", "module_network")
  name <- paste0("frontends.r._network_adapters.", name)
  call_python(name, c(unclass(network)[c("nodes", "edges")], arguments))
}
