cmake_minimum_required(VERSION 3.25)
project(words C)
add_executable(words main.c words.c)
