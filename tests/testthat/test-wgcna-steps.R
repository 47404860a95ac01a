skip_unless_ready()

found <- relabel_modules(discover_modules(values), c(M2 = "<Second> & \"2\""))
sheet <- data.frame(
  weight = values["g1", ], age = values["g50", ],
  dose = factor(rep(c("none", "low", "high"), 20), c("none", "low", "high"))
)

axis_labels <- function(plot, axis) {
  ggplot2::ggplot_build(plot)$layout$panel_params[[1]][[axis]]$get_labels()
}

test_that("gene significance is the correlation, or the slope of lm", {
  holed <- replace(values, seq(3, length(values), 17), NA)
  genes <- gene_significance(holed, sheet["age"])
  expected <- cor(t(holed), sheet$age, use = "pairwise.complete.obs")
  expect_equal(genes$r, unname(expected[genes$gene, 1]))
  genes <- gene_significance(
    experiment(holed), "dose", samples = sheet, covariates = "age",
    reference = "low"
  )
  own <- genes[genes$gene == "g3", ]
  model <- lm(holed["g3", ] ~ relevel(dose, "low") + age, sheet)
  expect_equal(own$level, c("none", "high"))
  expect_equal(own$estimate, unname(coef(model)[2:3]))
  expect_equal(own$n, rep(nobs(model), 2))
  expect_equal(gene_significance(unname(values), sheet$age)$gene[1], 50)
})

test_that("two groups of one size have the ordinary t of limma", {
  skip_if_not_installed("limma")
  group <- rep(c("a", "b"), 30)
  genes <- gene_significance(Matrix::Matrix(values, sparse = TRUE), group)
  model <- limma::lmFit(values, model.matrix(~group))
  t <- model$coefficients[, 2] / model$stdev.unscaled[, 2] / model$sigma
  expect_equal(genes$estimate / genes$se, unname(t[genes$gene]))
})

test_that("genes have their modules, and a point each", {
  genes <- gene_significance(values, sheet["weight"], modules = found)
  own <- genes[genes$module == "M2", ]
  expect_setequal(own$gene, found$genes$M2)
  expect_equal(own$kme, unname(found$kme[own$gene, "M2"]))
  expect_equal(unique(own$label), found$table$label[2])
  plot <- plot_membership(genes, select = found$table$label[2], n = 2)
  points <- ggplot2::layer_data(plot, 2)
  expect_equal(points$y, own$r[order(-own$kme)])
  hubs <- own$gene[order(-own$kme)][1:2]
  expect_setequal(ggplot2::layer_data(plot, 4)$label, hubs)
  halves <- list(a = values[, 1:30], b = values[, 31:60])
  expect_setequal(
    gene_significance(halves, sheet["age"])$cohort, c("combined", "a", "b")
  )
})

test_that("traits keep their order after a filter or a file", {
  effects <- model_traits(found, sheet)
  expect_equal(names(effects)[1:2], c("module", "label"))
  path <- withr::local_tempfile(fileext = ".csv")
  utils::write.csv(effects, path, row.names = FALSE)
  headings <- c("weight", "age", "dose:\nlow vs none", "dose:\nhigh vs none")
  for (table in list(subset(effects, p < max(p)), utils::read.csv(path))) {
    plot <- plot_traits(table, cluster = FALSE)
    expect_equal(axis_labels(plot, "x"), headings)
    expect_equal(
      rev(axis_labels(plot, "y")), c("M1", "M2 <Second> & \"2\"", "M3")
    )
  }
})

test_that("a tall heat map has its headings on top too", {
  scores <- t(values[41:80, ])
  effects <- model_traits(scores, sheet[c("weight", "dose")])
  has_top <- function(plot) {
    parts <- withr::with_pdf(NULL, ggplot2::ggplotGrob(plot))
    !inherits(parts$grobs[[match("axis-t", parts$layout$name)]], "zeroGrob")
  }
  expect_true(has_top(plot_traits(effects)))
  expect_false(has_top(plot_traits(effects, select = 1:3)))
})

test_that("the tree of modules has their correlations and the traits", {
  for (traits in list(sheet["weight"], model_traits(found, sheet["weight"]))) {
    plot <- plot_module_tree(found, traits)
    names <- substr(axis_labels(plot, "y.sec"), 1, 2)
    scores <- found$scores[, names]
    expect_equal(plot$data$r, c(cor(scores), cor(scores, sheet$weight)))
  }
  plot <- plot_module_tree(found$genes, x = values, select = "M1")
  expect_equal(ggplot2::layer_data(plot, 2)$label, "1.00")
})

test_that("the tree of samples is that of hclust", {
  holed <- replace(values, seq(3, length(values), 17), NA)
  for (traits in list(NULL, sheet)) {
    plot <- plot_sample_tree(holed, traits)
    expect_equal(
      sort(unique(ggplot2::layer_data(plot)$yend)),
      hclust(dist(t(holed)), "average")$height
    )
  }
  weights <- sheet[axis_labels(plot, "x"), "weight"]
  cells <- plot$layers[[2]]$data
  expect_equal(cor(cells$shade[cells$height == max(cells$height)], weights), 1)
  unnamed <- axis_labels(plot_sample_tree(unname(values)), "x")
  expect_setequal(unnamed, as.character(1:60))
  expect_error(plot_sample_tree(list(a = values, b = values)), "one table")
})

test_that("a network has the genes' correlations, and igraph reads it", {
  names <- c("a<b>&\"c\"", "=1+1", "007", "1e5")
  named <- `rownames<-`(values, replace(rownames(values), 1:4, names))
  modules <- relabel_modules(discover_modules(named), c(M2 = "</data> & \a"))
  network <- module_network(named, modules, select = "M2", threshold = 0)
  expect_output(print(network), "12 genes in 1 module, with 66 edges")
  pairs <- as.matrix(network$edges[c("source", "target")])
  expect_equal(network$edges$correlation, cor(t(named))[pairs])
  drawn <- ggplot2::layer_data(plot_network(network), 3)
  expect_setequal(drawn$label, modules$genes$M2)

  skip_if_not_installed("igraph")
  path <- write_network(network, withr::local_tempfile(fileext = ".graphml"))
  graph <- igraph::read_graph(path, "graphml")
  expect_equal(igraph::vertex_attr(graph, "name"), network$nodes$id)
  expect_equal(unique(igraph::vertex_attr(graph, "label")), "</data> & U+0007")
  weights <- igraph::as_adjacency_matrix(graph, attr = "weight", sparse = FALSE)
  expect_equal(weights[pairs], network$edges$weight)
})
