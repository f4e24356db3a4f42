-- Without this, Neovim takes `.dsl` for Structurizr.
vim.filetype.add({ extension = { dsl = "opportune" } })
vim.lsp.config("opportune", { cmd = { "opportune", "lsp" }, filetypes = { "opportune" }, root_markers = { ".git" } })
vim.lsp.enable("opportune")
