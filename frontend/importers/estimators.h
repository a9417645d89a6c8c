// What the rows of scikit-learn's estimators leave in a node's attributes.
#pragma once

enum { TRANSFORM_NONE, TRANSFORM_SOFTMAX, TRANSFORM_LOGISTIC }; // in `function`
enum { SVM_LINEAR, SVM_POLYNOMIAL, SVM_RBF, SVM_SIGMOID };      // in `index`
