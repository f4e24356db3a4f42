plan pursue {
  steps { focus only enablers } # error: no action fits it
}
start pursue
