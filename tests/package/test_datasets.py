import gradspca


def test_the_example_is_named_credited_and_holds_known_programmes():
    cells = gradspca.datasets.myoblasts()
    assert cells.shape == (271, 2500)
    assert cells.var_names.is_unique
    assert set(cells.obs["hours"]) == {0, 24, 48, 72}
    assert "Trapnell" in cells.uns["credit"]
    components = [set(genes.index) for genes in gradspca.fit(cells).top_genes(None).values()]
    assert any({"CDK1", "TOP2A"} <= genes and "MYH3" not in genes for genes in components)
    assert any({"MYH3", "TNNT2"} <= genes and "CDK1" not in genes for genes in components)
